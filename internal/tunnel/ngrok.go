package tunnel

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"regexp"
	"strings"
)

// ngrok is version 3 of ngrok's agent. Only running it shows whether it is logged in.
type ngrok struct{}

var (
	ngrokCode     = regexp.MustCompile(`ERR_NGROK_\d+`) // the words around it change between versions
	ngrokFile     = regexp.MustCompile(`(?m) at (.+\.ya?ml)$`)
	ngrokVersion2 = regexp.MustCompile(`(?m)^version:\s*["']?2`)
)

func (ngrok) check(_ context.Context, k *kit) (offer, error) {
	o := offer{listen: anyLoopbackPort}
	if k.Ngrok.URL != "" {
		o.url = "https://" + strings.Trim(strings.TrimPrefix(k.Ngrok.URL, "https://"), "/")
	}
	return o, k.find("ngrok", "https://ngrok.com/download")
}

// settings returns the user's file, which holds their token, and after it one
// that turns off the local API: that lets any process open more tunnels.
func (ngrok) settings(ctx context.Context, k *kit) (files string, err error) {
	ours := "version: \"3\"\nagent:\n  web_addr: false\n"
	out, _ := k.ask(ctx, "config", "check") // it fails if they have none
	if match := ngrokFile.FindSubmatch(out); match != nil {
		files = string(match[1]) + ","
		if theirs, _ := os.ReadFile(string(match[1])); ngrokVersion2.Match(theirs) {
			ours = "version: \"2\"\nweb_addr: false\n"
		}
	}
	file, err := k.write("ngrok.yml", ours)
	return files + file, err
}

func (n ngrok) run(ctx context.Context, k *kit, found func(string)) error {
	files, err := n.settings(ctx, k)
	if err != nil {
		return err
	}
	args := []string{"http", k.origin.String(), "--config", files, "--log", "stdout", "--log-format", "json", "--log-level", "info", "--inspect=false"}
	if k.url != "" {
		args = append(args, "--url", k.url)
	}
	k.setenv("NGROK_AUTHTOKEN", k.Ngrok.Token)
	return k.follow(ctx, args, func(line string) error {
		var entry struct{ Msg, URL, Err string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "started tunnel" && strings.HasPrefix(entry.URL, "https://") {
			found(entry.URL)
		}
		switch code := ngrokCode.FindString(line); code {
		case "":
			return nil
		case "ERR_NGROK_4018", "ERR_NGROK_105", "ERR_NGROK_107":
			return notLoggedIn("run `ngrok config add-authtoken TOKEN`, or set tunnel.ngrok.token", "ngrok has no valid token (%s)", code)
		case "ERR_NGROK_108", "ERR_NGROK_334":
			return failing("stop the other ngrok agent", "this account or address is in use by another ngrok agent (%s)", code)
		default:
			said := strings.Join(strings.Fields(cmp.Or(entry.Err, line)), " ")
			return failing("look up "+code+" at https://ngrok.com/docs/errors", "%s", said)
		}
	})
}
