package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/extension"
	"github.com/farhand-dev/farhand/internal/fault"
)

// sites serves the operator's corrections to what the extension knows of chat
// sites, so that a site's redesign needs no new release.
func (s *Server) sites(*gin.Context) (gin.H, error) {
	file := struct {
		Format int
		Sites  []map[string]json.RawMessage
	}{Format: 1, Sites: []map[string]json.RawMessage{}}
	data, err := os.ReadFile(s.state.Sites())
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(http.StatusConflict, "bad_sites", "sites.json in the host's state directory cannot be read (%v); correct or remove it", err)
	case file.Format != 1:
		return nil, fault.New(http.StatusConflict, "bad_sites", "sites.json in the host's state directory has format %d, and this farhand reads format 1; upgrade it", file.Format)
	}
	return gin.H{"ok": true, "sites": file.Sites}, nil
}

// extensionZip serves the extension, for a browser on another machine.
func extensionZip(c *gin.Context) error {
	browser := c.DefaultQuery("browser", "chrome")
	var archive bytes.Buffer
	if err := extension.Zip(&archive, browser); err != nil {
		return fault.Invalid("%v", err)
	}
	c.Header("Content-Disposition", `attachment; filename="farhand-extension.zip"`)
	c.Data(http.StatusOK, "application/zip", archive.Bytes())
	return nil
}
