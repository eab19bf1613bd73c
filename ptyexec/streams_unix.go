//go:build unix

package ptyexec

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	copyBuffer = 64 << 10
	// drainLimit exceeds what a pipe or a terminal can hold.
	drainLimit = 4 << 20
)

func (p *Process) copyOutput(w io.Writer, f *os.File) {
	buf := make([]byte, copyBuffer)
	deliver := func(n int) {
		p.outputs.Add(1)
		p.watch.saw(buf[:n])
		if w != nil {
			if _, err := w.Write(buf[:n]); err != nil {
				w = nil // keep reading, or the command would block
			}
		}
	}
	for {
		n, err := f.Read(buf)
		if err != nil {
			break
		}
		deliver(n)
	}
	_ = withFD(f, func(fd int) error {
		for drained := 0; drained < drainLimit; {
			n, err := unix.Read(fd, buf)
			if errors.Is(err, unix.EINTR) {
				continue
			}
			if n <= 0 {
				break
			}
			deliver(n)
			drained += n
		}
		return nil
	})
}

// Input writes to the command's open stdin pipe, or else types on its terminal.
// It blocks while the command is not reading, until ctx ends, and returns how
// many bytes were taken.
func (p *Process) Input(ctx context.Context, data []byte) (n int, err error) {
	err = p.withInput(ctx, func(f *os.File) error {
		if f == p.ends.stdin {
			n, err = f.Write(data)
		} else {
			n, err = p.typeLines(data)
		}
		return err
	})
	return n, err
}

// Type is Input, except that the newline which ends a single line is the Enter
// key. A keyboard sends CR for that, and a program that reads keys tells it from LF.
func (p *Process) Type(ctx context.Context, text []byte) (int, error) {
	if line, rest, ok := bytes.Cut(text, []byte("\n")); ok && len(rest) == 0 && p.input() == p.ends.stdout && !p.inLineMode() {
		text = append(bytes.Clone(line), '\r')
	}
	return p.Input(ctx, text)
}

// CloseInput closes the stdin pipe, or else types end of file on the terminal.
func (p *Process) CloseInput(ctx context.Context) error {
	return p.withInput(ctx, func(f *os.File) error {
		if f == p.ends.stdin {
			f.Close()
			return nil
		}
		modes, err := p.modes()
		if err != nil {
			return err
		}
		eof := []byte{modes.Cc[unix.VEOF]}
		if p.typedColumn > 0 && modes.Lflag&unix.ICANON != 0 {
			eof = append(eof, eof[0]) // the first only delivers the unfinished line
		}
		p.typedColumn = 0
		_, err = f.Write(eof)
		return err
	})
}

// Answer writes the terminal's own reply to a query from the command. It never
// blocks: a command that asks without reading loses the reply.
func (p *Process) Answer(reply []byte) {
	if p.spec.Terminal == nil {
		return
	}
	p.inputs.Add(1)
	_ = withFD(p.ends.stdout, func(fd int) error {
		_, err := unix.Write(fd, reply)
		return err
	})
}

// input returns where input goes now, or nil. A program that has read all its
// stdin may still ask a question on /dev/tty.
func (p *Process) input() *os.File {
	switch {
	case p.ends.stdin != nil && withFD(p.ends.stdin, func(int) error { return nil }) == nil:
		return p.ends.stdin
	case p.spec.Terminal != nil:
		return p.ends.stdout
	}
	return nil
}

// withInput runs write on the command's input, one writer at a time.
func (p *Process) withInput(ctx context.Context, write func(*os.File) error) error {
	f := p.input()
	if f == nil {
		return ErrInputClosed
	}
	select {
	case p.typing <- struct{}{}:
		defer func() { <-p.typing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	defer p.inputs.Add(1)

	interrupted := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		_ = f.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	err := write(f)
	if !cancel() {
		<-interrupted
		_ = f.SetWriteDeadline(time.Time{})
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return ErrInputClosed
	}
}

// typeLines types data. In line mode it hands a long line over in pieces, with
// the end-of-file key, which in mid-line only delivers what has been typed.
func (p *Process) typeLines(data []byte) (typed int, err error) {
	for typed < len(data) {
		if p.typedColumn == lineLimit {
			if modes, err := p.modes(); err == nil && modes.Lflag&unix.ICANON != 0 {
				if _, err := p.ends.stdout.Write([]byte{modes.Cc[unix.VEOF]}); err != nil {
					return typed, err
				}
			}
			p.typedColumn = 0
		}
		piece := data[typed:min(typed+lineLimit-p.typedColumn, len(data))]
		n, err := p.ends.stdout.Write(piece)
		typed, p.typedColumn = typed+n, p.typedColumn+n
		if end := bytes.LastIndexAny(piece[:n], "\r\n"); end >= 0 {
			p.typedColumn = n - end - 1
		}
		if err != nil {
			return typed, err
		}
	}
	return typed, nil
}

// AsksPassword reports whether the terminal takes a line without showing it.
// Programs that read key by key turn echo off too, but then show keys themselves.
func (p *Process) AsksPassword() bool { return p.inLineMode() && !p.Echoes() }

func (p *Process) inLineMode() bool {
	modes, err := p.modes()
	return err == nil && modes.Lflag&unix.ICANON != 0
}

// Echoes reports whether the terminal shows what is typed. Password prompts
// turn that off.
func (p *Process) Echoes() bool {
	modes, err := p.modes()
	return err == nil && modes.Lflag&unix.ECHO != 0
}

func (p *Process) modes() (modes *unix.Termios, err error) {
	err = withFD(p.ends.stdout, func(fd int) error {
		modes, err = unix.IoctlGetTermios(fd, getModes)
		return err
	})
	return modes, err
}

// Size returns the terminal's size, or zero if there is no terminal any more.
func (p *Process) Size() (size Size) {
	_ = withFD(p.ends.stdout, func(fd int) error {
		ws, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
		if err == nil {
			size = Size{Cols: ws.Col, Rows: ws.Row}
		}
		return err
	})
	return size
}

// Resize changes the terminal's size, which signals the command.
func (p *Process) Resize(size Size) error {
	if p.spec.Terminal == nil {
		return ErrNoTerminal
	}
	return setSize(p.ends.stdout, size)
}

// setSize is not pty.Setsize because that makes the descriptor blocking.
func setSize(terminal *os.File, size Size) error {
	return withFD(terminal, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: size.Cols, Row: size.Rows})
	})
}
