package fault

import (
	"fmt"
	"net/http"
	"testing"
)

func TestFromKeepsWhatIsWrappedAround(t *testing.T) {
	inner := Invalid("no such program")
	got := From(fmt.Errorf("nothing was run: %w", inner))
	if want := (Error{Status: http.StatusBadRequest, Code: "invalid", Message: "nothing was run: no such program"}); *got != want {
		t.Errorf("got %#v", *got)
	}
	if inner.Message != "no such program" {
		t.Errorf("the inner error now says %q", inner.Message)
	}
}
