package server

import (
	"encoding/json"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/workbench"
)

// listPlans leaves out each task's spec and evidence.
func (s *Server) listPlans(_ *gin.Context, b *workbench.Bench) (json.RawMessage, error) {
	reports, err := s.plans.List(s.config.Get(), b.Workspace)
	if err != nil {
		return nil, err
	}
	for _, report := range reports {
		for i := range report.Tasks {
			report.Tasks[i].Spec, report.Tasks[i].Rounds = "", nil
		}
	}
	data, err := json.Marshal(gin.H{"ok": true, "plans": reports})
	return s.calls.Redactor.MaskJSON(data), err
}

func (s *Server) showPlan(c *gin.Context, b *workbench.Bench) (json.RawMessage, error) {
	report, err := s.plans.Report(s.config.Get(), b.Workspace, rest(c, "path"))
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(gin.H{"ok": true, "plan": report})
	return s.calls.Redactor.MaskJSON(data), err
}
