package localcluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// port is a TCP port on 127.0.0.1.
type port int

func (p port) address() string { return fmt.Sprintf("127.0.0.1:%d", p) }

// ReserveAddress returns a free loopback HOST:PORT for a program beside the cluster, reserved until Stop.
func (c *Cluster) ReserveAddress(ctx context.Context) (string, error) {
	reserved, err := c.reservePort(ctx)
	return reserved.address(), err
}

func (c *Cluster) reserveAPIPort(ctx context.Context) (err error) {
	c.apiPort, err = c.reservePort(ctx)
	return err
}

// reservePort finds a port that stays free while its server starts or is away. It lies below the range that
// the kernel hands out, and holding the UDP port of the same number keeps other clusters off it.
func (c *Cluster) reservePort(ctx context.Context) (port, error) {
	const first, count = 20000, 10000
	var config net.ListenConfig
	for range 100 {
		candidate := port(first + rand.IntN(count))
		reservation, err := config.ListenPacket(ctx, "udp", candidate.address())
		if err != nil {
			continue
		}
		if listener, err := config.Listen(ctx, "tcp", candidate.address()); err == nil {
			c.onStop(func() { _ = reservation.Close() })
			return candidate, listener.Close()
		}
		_ = reservation.Close()
	}
	return 0, errors.New("found no free port from 20000 to 29999 on 127.0.0.1")
}
