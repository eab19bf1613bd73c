package ptyexec

// Spare is an init that has been started ahead of its command. Windows has none.
type Spare struct{}
