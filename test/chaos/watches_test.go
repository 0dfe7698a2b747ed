package chaos

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// watches are the open watches of the managers.
type watches struct {
	mu   sync.Mutex
	open map[*exchange]context.CancelFunc
	// lags says how far the watches of a path are behind, and expired which of them cannot be resumed.
	lags    map[string]time.Duration
	expired map[string]bool
}

func (w *watches) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.open)
}

// delay holds back the events of each open watch, and of its successors, for the time that lagOf gives for its path.
func (w *watches) delay(lagOf func(path string) time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lags = map[string]time.Duration{}
	for x := range w.open {
		w.lags[x.URL.Path] = lagOf(x.URL.Path)
	}
}

// expire ends the open watches. The events that they hold back are lost, and none of them can be resumed.
func (w *watches) expire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.expired = map[string]bool{}
	for x, end := range w.open {
		w.expired[subjectOf(x.URL)] = true
		end()
	}
}

// tooOld says whether the request would resume a watch that has expired.
func (w *watches) tooOld(address *url.URL) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	expired := w.expired[subjectOf(address)]
	delete(w.expired, subjectOf(address))
	return expired && !address.Query().Has("sendInitialEvents")
}

func subjectOf(address *url.URL) string {
	return address.Path + " " + address.Query().Get("labelSelector") + " " + address.Query().Get("fieldSelector")
}

func (w *watches) lag(path string) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.lags[path]
}

func (w *watches) track(x *exchange) (ended context.Context, untrack func()) {
	ended, end := context.WithCancel(x.Context())
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open == nil {
		w.open = map[*exchange]context.CancelFunc{}
	}
	w.open[x] = end
	return ended, func() {
		end()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.open, x)
	}
}

// relay passes a watch's stream on, each piece when it is due.
func (w *watches) relay(x *exchange, stream io.Reader) error {
	ended, untrack := w.track(x)
	defer untrack()
	type piece struct {
		data []byte
		due  time.Time
		err  error
	}
	pieces := make(chan piece, 256)
	go func() {
		buffer := make([]byte, 32<<10)
		for ended.Err() == nil {
			n, err := stream.Read(buffer)
			select {
			case pieces <- piece{bytes.Clone(buffer[:n]), time.Now().Add(w.lag(x.URL.Path)), err}:
			case <-ended.Done():
			}
			if err != nil {
				return
			}
		}
	}()

	for {
		if err := http.NewResponseController(x.w).Flush(); err != nil {
			return err
		}
		var next piece
		select {
		case next = <-pieces:
		case <-ended.Done():
			return nil
		}
		select {
		case <-time.After(time.Until(next.due)):
		case <-ended.Done():
			return nil
		}
		if _, err := x.w.Write(next.data); err != nil || errors.Is(next.err, io.EOF) {
			return err
		}
		if next.err != nil {
			return next.err
		}
	}
}
