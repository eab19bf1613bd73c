package ptyexec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// plumbing makes the pipes to an init. After one fails, it makes no more.
type plumbing struct {
	ours, theirs []*os.File
	err          error
}

// pipe returns our end of a new pipe, and the other.
func (pl *plumbing) pipe(weWrite bool) (*os.File, windows.Handle) {
	var r, w windows.Handle
	if pl.err == nil {
		pl.err = windows.CreatePipe(&r, &w, nil, copyBuffer)
	}
	if pl.err != nil {
		return nil, 0
	}
	near, far := r, w
	if weWrite {
		near, far = w, r
	}
	ours := os.NewFile(uintptr(near), "command stream")
	pl.ours, pl.theirs = append(pl.ours, ours), append(pl.theirs, os.NewFile(uintptr(far), "command stream"))
	return ours, far
}

// launch starts the init, and completes the spec that it is to be sent.
func (p *Process) launch(c Command, s *spec) error {
	var pl plumbing
	defer func() {
		closeFiles(pl.theirs...)
		p.files = pl.ours
	}()
	orders, theirOrders := pl.pipe(true)
	reports, theirReports := pl.pipe(false)
	p.orders, p.reports = json.NewEncoder(orders), json.NewDecoder(reports)
	if c.Stdin != nil || c.OpenStdin {
		var stdin *os.File
		stdin, s.Stdio[0] = pl.pipe(true)
		p.stdin = newFeeder(stdin)
	}
	if c.Terminal == nil {
		p.stdout, s.Stdio[1] = pl.pipe(false)
		p.stderr, s.Stdio[2] = pl.pipe(false)
	} else {
		keyboard, in := pl.pipe(true)
		screen, out := pl.pipe(false)
		p.keyboard, p.stdout = newFeeder(keyboard), screen
		if pl.err == nil {
			pl.err = p.terminal.open(*c.Terminal, in, out)
		}
	}
	if pl.err != nil {
		return fmt.Errorf("opening the command's streams: %w", pl.err)
	}

	inherit := []windows.Handle{theirOrders, theirReports}
	for _, handle := range s.Stdio {
		if handle != 0 {
			inherit = append(inherit, handle)
		}
	}
	var err error
	p.init, p.pid, err = startSelf([]string{initArg, fmt.Sprint(theirOrders), fmt.Sprint(theirReports)}, inherit, p.terminal.handle)
	return err
}

var updateProcThreadAttribute = kernel32.NewProc("UpdateProcThreadAttribute")

// startSelf starts this executable on a console of its own: the terminal, or
// else an unseen one. Package os/exec cannot attach a terminal.
func startSelf(args []string, inherit []windows.Handle, terminal windows.Handle) (process windows.Handle, pid int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, 0, err
	}
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return 0, 0, err
	}
	defer attributes.Delete()
	// Other processes that we start name their handles too, so none of these leaks.
	for _, handle := range inherit {
		err = errors.Join(err, windows.SetHandleInformation(handle, windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT))
	}
	err = errors.Join(err, attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&inherit[0]), uintptr(len(inherit))*unsafe.Sizeof(inherit[0])))
	flags := uint32(windows.EXTENDED_STARTUPINFO_PRESENT)
	if terminal == 0 {
		flags |= windows.CREATE_NO_WINDOW
	} else if ok, _, failure := updateProcThreadAttribute.Call( // the value is the handle itself, which Update would hold as a pointer
		uintptr(unsafe.Pointer(attributes.List())), 0, windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, uintptr(terminal), unsafe.Sizeof(terminal), 0, 0); ok == 0 {
		err = errors.Join(err, failure)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("passing on the command's streams: %w", err)
	}

	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb, startup.Flags = uint32(unsafe.Sizeof(startup)), windows.STARTF_USESTDHANDLES // none, rather than ours
	line := windows.ComposeCommandLine(append([]string{self}, args...))
	var info windows.ProcessInformation
	err = windows.CreateProcess(windows.StringToUTF16Ptr(self), windows.StringToUTF16Ptr(line), nil, nil, true, flags, nil, nil, &startup.StartupInfo, &info)
	if err != nil {
		return 0, 0, fmt.Errorf("starting %s: %w", self, err)
	}
	_ = windows.CloseHandle(info.Thread)
	return info.Process, int(info.ProcessId), nil
}
