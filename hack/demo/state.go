package main

import (
	"path/filepath"
)

// stateDir is the folder that holds everything a demo writes.
type stateDir string

// socket is how "up" and "down" reach "serve". A recorded process ID could, after a reboot, be anyone's.
func (d stateDir) socket() string { return filepath.Join(string(d), "control.sock") }

func (d stateDir) serveLog() string   { return filepath.Join(string(d), "demo.log") }
func (d stateDir) managerLog() string { return filepath.Join(string(d), "manager.log") }
func (d stateDir) cluster() string    { return filepath.Join(string(d), "cluster") }
func (d stateDir) kubeconfig() string { return filepath.Join(string(d), "kubeconfig") }
