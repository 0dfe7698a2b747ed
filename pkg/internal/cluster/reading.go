package cluster

import (
	"sync"
	"time"
)

// sharedReading gives each caller a value that is no older than its call. Callers that overlap share one reading.
// singleflight would hand a caller a reading that began before the call.
type sharedReading[T any] struct {
	mu    sync.Mutex
	began time.Time
	value T
}

func (s *sharedReading[T]) take(read func() (T, error)) (T, error) {
	asked := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.began.After(asked) {
		return s.value, nil
	}
	began := time.Now()
	value, err := read()
	if err == nil {
		s.began, s.value = began, value
	}
	return value, err
}
