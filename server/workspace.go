package server

import (
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/farhand-dev/farhand/internal/audit"
	"github.com/farhand-dev/farhand/internal/command"
	"github.com/farhand-dev/farhand/internal/fault"
	"github.com/farhand-dev/farhand/internal/guard"
	"github.com/farhand-dev/farhand/internal/network"
	"github.com/farhand-dev/farhand/internal/quota"
	"github.com/farhand-dev/farhand/internal/redact"
	"github.com/farhand-dev/farhand/internal/sandbox"
	"github.com/farhand-dev/farhand/internal/secret"
	"github.com/farhand-dev/farhand/internal/tool"
)

// openSite puts the workspace's defences in place, and returns what tools work with.
func (s *Server) openSite(port int) (site tool.Site, err error) {
	w := s.workspace
	secrets := secret.New(w, s.config.Get)
	site = tool.Site{Workspace: w, Uploads: s.uploads, Quota: quota.Detect(), Redactor: redact.New(secrets.Literals)}
	s.log = slog.New(site.Redactor.Handler(s.log.Handler()))

	if _, writable := w.SplitPath(); len(writable) > 0 {
		s.log.Warn("your PATH leads into the workspace, so a model can replace the commands that you type", "entries", strings.Join(writable, ", "))
	}

	site.Guard, err = guard.Open(guard.Options{Workspace: w, Dir: s.state.Guard(w.ID), Config: s.config.Get, Report: s.reportFinding})
	if err != nil {
		return site, err
	}
	s.undo = append(s.undo, site.Guard.Close)
	denied := func(name string) error { return s.denyList().CheckPath(filepath.Join(w.Path, name)) }
	w.Secret = func(name string) bool { return secrets.Is(name) || denied(name) != nil }
	w.RefuseWrite = func(name string) error {
		if err := denied(name); err != nil {
			return fault.New(http.StatusForbidden, "denied", "%v", err)
		}
		return site.Guard.Refuse(name)
	}

	s.sandbox = sandbox.New(w, string(s.state), s.config.Get)
	s.network = network.Open(network.Options{Bwrap: s.sandbox.Bwrap(), Config: s.config.Get, HostPort: port})
	s.undo = append(s.undo, s.network.Close)
	site.Sandbox, site.Network = s.sandbox, s.network
	return site, nil
}

func (s *Server) denyList() command.DenyList {
	home, _ := os.UserHomeDir() // without one, ~ and $HOME are still recognised
	return command.DenyList{Home: home, State: string(s.state), Extra: s.config.Get().Deny}
}

func (s *Server) reportFinding(f guard.Finding) {
	title, detail := "a protected file needs your attention", f.Path+": "+f.Why
	if f.KeptAt != "" {
		title, detail = "a change that could run outside the sandbox was set aside", detail+"; a copy is at "+f.KeptAt
	}
	if err := s.db.Write(audit.Host.Did("set_aside", "", detail)); err != nil {
		s.log.Error("a finding could not be recorded", "error", err)
	}
	s.alert(title, detail)
	s.changes.advance()
}
