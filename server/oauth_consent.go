package server

import (
	"context"
	_ "embed" // for the page
	"html/template"
	"net/http"
	"net/url"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/api"
	"github.com/farhand-dev/farhand/internal/fault"
	"github.com/farhand-dev/farhand/internal/oauth"
	"github.com/farhand-dev/farhand/internal/workbench"
)

// consentHold is how long the page's next load waits for the operator. The
// browser shows the old one meanwhile, so the page neither flickers nor lags.
const consentHold = 8 * time.Second

//go:embed oauth_page.html
var consentSource string

var consentTemplate = template.Must(template.New("").Parse(consentSource))

// consentPage shows a request's code, or else a problem. It has no script and
// no form, since anybody can open it.
type consentPage struct {
	oauth.Request
	Next    string
	Problem string
}

func (p consentPage) show(c *gin.Context, status int) {
	c.Header("Content-Type", "text/html; charset=utf-8")
	c.Header("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	c.Header("Referrer-Policy", "no-referrer")
	c.Status(status)
	_ = consentTemplate.Execute(c.Writer, p) // fails only if the browser has gone
}

func showProblem(c *gin.Context, err error) {
	f := fault.From(err)
	consentPage{Problem: f.Message}.show(c, f.Status)
}

func (s *Server) authorize(c *gin.Context) {
	next, err := s.oauth.Authorize(c.Request.Context(), s.issuer(c), c.Request.URL.Query())
	if err != nil {
		showProblem(c, err)
		return
	}
	s.changes.advance()
	c.Redirect(http.StatusFound, next)
}

func (s *Server) awaitConsent(c *gin.Context) {
	var hold time.Duration
	if c.Query("hold") != "" {
		hold = consentHold
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), hold)
	defer cancel()
	request, next, err := s.oauth.Await(ctx, s.issuer(c), c.Query("ticket"))
	switch {
	case err != nil:
		showProblem(c, err)
	case next != "":
		c.Redirect(http.StatusFound, next)
	default:
		again := s.issuer(c).URL(oauth.WaitPath + "?hold=1&ticket=" + url.QueryEscape(c.Query("ticket")))
		c.Header("Refresh", "1; url="+again) // a sandboxed page may not say this in a meta element
		consentPage{Request: request, Next: again}.show(c, http.StatusOK)
	}
}

func (s *Server) findConnection(c *gin.Context, b *workbench.Bench) (api.Connection, error) {
	request, err := s.oauth.Find(c.Param("code"))
	return api.Connection{OK: true, Request: request, Workspace: b.Workspace.Path}, err
}

func (s *Server) decideConnection(approve bool) gin.HandlerFunc {
	return onBench(s, func(c *gin.Context, b *workbench.Bench) (api.Connection, error) {
		defer s.changes.advance()
		request, err := s.oauth.Decide(callerOf(c), c.Param("code"), approve)
		return api.Connection{OK: true, Request: request, Workspace: b.Workspace.Path}, err
	})
}
