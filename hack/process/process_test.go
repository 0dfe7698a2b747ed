package process_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/process"
)

// logVariable turns the test binary into the parent that TestProgramsDieWithTheirParent kills.
const logVariable = "PROCESS_TEST_LOG"

func TestMain(m *testing.M) {
	if log := os.Getenv(logVariable); log != "" {
		started, err := process.Start(shell("sleep 600 & echo started; wait", log))
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		<-started.Exited()
		return
	}
	m.Run()
}

func shell(script, log string) process.Spec {
	return process.Spec{Path: "/bin/sh", Args: []string{"-c", script}, LogPath: log}
}

func TestProgramsDieWithTheirParent(t *testing.T) {
	// The log is a pipe, which ends only when the program and the program's own child have both gone.
	log := filepath.Join(t.TempDir(), "log")
	require.NoError(t, syscall.Mkfifo(log, 0o600))
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), logVariable+"="+log)
	require.NoError(t, parent.Start())
	output, err := os.Open(log)
	require.NoError(t, err)
	defer output.Close()
	_, err = io.ReadFull(output, make([]byte, len("started\n")))
	require.NoError(t, err)

	require.NoError(t, parent.Process.Kill())
	require.ErrorContains(t, parent.Wait(), "killed")

	assert.Eventually(t, func() bool {
		_, err := io.ReadAll(output)
		return err == nil
	}, 30*time.Second, time.Millisecond)
}

func TestTerminate(t *testing.T) {
	for name, test := range map[string]struct {
		trap, wantLog string
		grace         time.Duration
	}{
		"lets a program finish":         {"echo finished; exit", "started\nfinished\n", time.Minute},
		"kills one that will not leave": {"", "started\n", 10 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "log")
			started, err := process.Start(shell("trap '"+test.trap+"' TERM; sleep 600 & echo started; wait", log))
			require.NoError(t, err)
			readLog := func() string {
				content, _ := os.ReadFile(log)
				return string(content)
			}
			require.Eventually(t, func() bool { return readLog() != "" }, time.Minute, 10*time.Millisecond)

			started.Terminate(test.grace)

			assert.Equal(t, test.wantLog, readLog())
			assert.ErrorIs(t, syscall.Kill(started.PID(), 0), syscall.ESRCH)
		})
	}
}

func TestWaitUntilQuotesTheLogOfAProgramThatEnded(t *testing.T) {
	started, err := process.Start(shell("echo address in use >&2; exit 3", filepath.Join(t.TempDir(), "log")))
	require.NoError(t, err)

	err = started.WaitUntil(t.Context(), func(context.Context) error { return errors.New("not yet") })

	assert.ErrorContains(t, err, "exit status 3")
	assert.ErrorContains(t, err, "address in use")
}
