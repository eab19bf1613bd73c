package tunnel

import "time"

// Pace holds a manager's clocks.
type Pace struct {
	Beat   time.Duration // between a probe's echoes
	Answer time.Duration // for a probe to connect, and for each echo
	Renew  time.Duration // how long a probe lasts, since an open socket does not show that a new one would open
	Pause  time.Duration // after a failed probe; it doubles

	HeadStart time.Duration // how long a provider may be starting before the next starts beside it
	Patience  time.Duration // how long it may go without an echo before it is ended
	Retry     time.Duration // before it is run again; it doubles, up to LastRetry
	LastRetry time.Duration
	Linger    time.Duration // how long one outlives the return of a better, for browsers to learn of that
}

// defaultPace finds a silent provider failing within Beat + 2×Answer + Pause,
// and one that takes no new connection within Renew + 2×Answer + Pause.
var defaultPace = Pace{
	Beat: 5 * time.Second, Answer: 4 * time.Second, Renew: 10 * time.Second, Pause: time.Second / 2,
	HeadStart: 8 * time.Second, Patience: time.Minute, Retry: 5 * time.Second, LastRetry: 2 * time.Minute, Linger: 2 * time.Minute,
}

// ngrok's free plan allows 20,000 requests a month. A probe of a metered
// provider lasts long, and however often one breaks, their number is bounded.
const (
	meteredRenew = 30 * time.Minute
	meteredEvery = 10 * time.Minute
	meteredBurst = 30
)
