package api

import "github.com/farhand-dev/farhand/internal/oauth"

// Connection is a connector's request, and the workspace that it would get.
type Connection struct {
	OK bool `json:"ok"`
	oauth.Request
	Workspace string `json:"workspace"`
}
