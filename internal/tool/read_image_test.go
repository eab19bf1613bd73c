package tool

import (
	"strings"
	"testing"
)

func TestTextThatBeginsLikeAnImageIsNone(t *testing.T) {
	for _, start := range []string{"GIF89a is a format", "GIF87a — старый формат", "RIFF is WEBPVP8X's container"} {
		if p, ok := pictureIn(strings.NewReader(start + strings.Repeat(" and so on\n", 200))); ok {
			t.Errorf("%q is taken for %s", start, p.mediaType)
		}
	}
}
