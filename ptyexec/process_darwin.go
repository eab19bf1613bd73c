package ptyexec

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

// Process is a running command, of which this system has none yet.
type Process struct{}

// Start fails on this system.
func Start(Command) (*Process, error) {
	return nil, fmt.Errorf("running commands on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}

func (*Process) Wait() (Exit, error)                        { return Exit{}, errors.ErrUnsupported }
func (*Process) Done() <-chan struct{}                      { return nil }
func (*Process) Stop()                                      {}
func (*Process) PID() int                                   { return 0 }
func (*Process) Usage() Usage                               { return Usage{} }
func (*Process) Input(context.Context, []byte) (int, error) { return 0, ErrInputClosed }
func (*Process) Type(context.Context, []byte) (int, error)  { return 0, ErrInputClosed }
func (*Process) CloseInput(context.Context) error           { return ErrInputClosed }
func (*Process) Answer([]byte)                              {}
func (*Process) AsksPassword() bool                         { return false }
func (*Process) Echoes() bool                               { return false }
func (*Process) Size() Size                                 { return Size{} }
func (*Process) Resize(Size) error                          { return ErrNoTerminal }
func (*Process) Waiting() bool                              { return false }
