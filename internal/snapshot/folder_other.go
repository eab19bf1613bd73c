//go:build !linux && !darwin

package snapshot

import (
	"errors"
	"os"
)

var errSystem = errors.New("undo needs Linux or macOS")

// folder cannot be opened on this system, so every Take fails and says why.
type folder struct{}

func openRoot(string) (folder, error)                            { return folder{}, errSystem }
func (folder) close()                                            {}
func (folder) sub(string) (folder, error)                        { return folder{}, errSystem }
func (folder) stat(string) (stamp, error)                        { return stamp{}, errSystem }
func (folder) names() ([]string, error)                          { return nil, errSystem }
func (folder) open(string, stamp) (*os.File, error)              { return nil, errSystem }
func (folder) readlink(string) (string, error)                   { return "", errSystem }
func (folder) create(string, uint16, func(*os.File) error) error { return errSystem }
func (folder) mkdir(string, uint16) error                        { return errSystem }
func (folder) symlink(_, _ string) error                         { return errSystem }
func (folder) chmod(string, uint16) error                        { return errSystem }
func (folder) remove(string, kind) error                         { return errSystem }
func (folder) replace(_, _ string, _, _ kind) error              { return errSystem }
func noticeMappedWrites(*os.File)                                {}
