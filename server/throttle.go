package server

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"github.com/farhand-dev/farhand/internal/fault"
)

// failureDelay is how long a failed login waits once there have been too many.
const failureDelay = 500 * time.Millisecond

// throttle slows failed logins, door by door. Only failures are slowed: every
// client of a door can share one address, so a lock-out would let anybody shut
// the operator out.
type throttle map[door]*rate.Limiter

func newThrottle() throttle {
	t := throttle{}
	for _, d := range []door{loopbackDoor, networkDoor, relayDoor, tunnelDoor, extensionDoor} {
		t[d] = rate.NewLimiter(rate.Every(6*time.Second), 10)
	}
	return t
}

// failed returns the error to give for a login that failed with err.
func (t throttle) failed(c *gin.Context, err error) error {
	if fault.From(err).Status != http.StatusUnauthorized {
		return err
	}
	c.Header("WWW-Authenticate", "Bearer")
	if t[doorOf(c.Request)].Allow() {
		return err
	}
	select {
	case <-time.After(failureDelay):
	case <-c.Request.Context().Done():
	}
	c.Header("Retry-After", "60")
	return fault.New(http.StatusTooManyRequests, "too_many_failures", "too many logins have failed lately, and so did this one: %v", err)
}
