package ptyexec

import "golang.org/x/sys/unix"

// limit sets what the command is to inherit from the calling thread, to which
// package initialisation is locked. Call restore after the fork: the init must
// still be able to start a thread when the command has used up its tasks.
func limit(s spec) (restore func(command int), err error) {
	if len(s.CPUs) > 0 {
		var cpus unix.CPUSet
		for _, cpu := range s.CPUs {
			cpus.Set(cpu)
		}
		if err := unix.SchedSetaffinity(0, &cpus); err != nil {
			return nil, err
		}
	}
	if s.MaxTasks <= 0 {
		return func(int) {}, nil
	}
	var own unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &own); err != nil {
		return nil, err
	}
	tasks := min(uint64(s.MaxTasks), own.Cur)
	// A hard limit cannot be raised again, so the command gets its own afterwards.
	restore = func(command int) {
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &own)
		if command > 0 {
			_ = unix.Prlimit(command, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: tasks, Max: tasks}, nil) // it may have ended
		}
	}
	return restore, unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: tasks, Max: own.Max})
}
