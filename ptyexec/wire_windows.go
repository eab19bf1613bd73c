package ptyexec

import (
	"os"

	"golang.org/x/sys/windows"
)

// Start and the init talk in JSON over two pipes, whose handles are the init's
// last arguments:
//
//	← an empty report: the init has its console
//	→ a spec
//	← a report: empty if the command started
//	← a report with Console, each time that changes
//	← a report with Code, when the command has ended
//	→ an interrupt, at any time
//
// The init is put in the job before it is sent the spec, so the command is in
// it from its first instruction. Only the caller has a handle to the job, which
// therefore ends when the caller does.
const initArg = "__ptyexec_init"

type spec struct {
	Program, CommandLine string
	Dir                  string
	Env                  []string
	Terminal             bool
	// These are inherited. A stream that is zero is the terminal, or else NUL.
	Stdio [3]windows.Handle
}

type interrupt struct{}

type report struct {
	Error   string   `json:",omitempty"`
	Console *console `json:",omitempty"`
	Code    *int     `json:",omitempty"`
}

// console is what only a process inside a terminal can see of it.
type console struct {
	LineMode, Echo bool
	Prompt         bool // the cursor stands after what looks like a question
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		if f != nil {
			f.Close()
		}
	}
}
