package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
)

// port is a TCP port on 127.0.0.1.
type port int

func (p port) address() string { return fmt.Sprintf("127.0.0.1:%d", p) }

func (c *Cluster) reservePorts(ctx context.Context) error {
	for _, target := range []*port{&c.etcdPort, &c.etcdPeerPort, &c.apiPort} {
		reserved, reservation, err := reservePort(ctx)
		if err != nil {
			return err
		}
		*target = reserved
		c.cleanups = append(c.cleanups, func() { _ = reservation.Close() })
	}
	return nil
}

// reservePort finds a port that stays free while its server starts or is away. It lies below the range that
// the kernel hands out, and holding the UDP port of the same number keeps other clusters off it.
func reservePort(ctx context.Context) (port, io.Closer, error) {
	const first, count = 20000, 10000
	var config net.ListenConfig
	for range 100 {
		candidate := port(first + rand.IntN(count))
		reservation, err := config.ListenPacket(ctx, "udp", candidate.address())
		if err != nil {
			continue
		}
		if listener, err := config.Listen(ctx, "tcp", candidate.address()); err == nil {
			return candidate, reservation, listener.Close()
		}
		_ = reservation.Close()
	}
	return 0, nil, errors.New("found no free port from 20000 to 29999 on 127.0.0.1")
}
