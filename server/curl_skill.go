package server

import (
	_ "embed"
	"net/http"

	"github.com/gin-gonic/gin"
)

// curlSkillText teaches an agent that has only curl to use this host.
//
//go:embed farhand-host/SKILL.md
var curlSkillText []byte

func curlSkill(c *gin.Context) { c.Data(http.StatusOK, "text/markdown; charset=utf-8", curlSkillText) }
