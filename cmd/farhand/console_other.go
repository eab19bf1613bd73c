//go:build !windows

package main

// prepareConsole makes the user's terminal understand escape sequences, as it does already.
func prepareConsole() (restore func()) { return func() {} }
