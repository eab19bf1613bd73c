package tool

import "fmt"

// ReadJobHeading returns which job the first line of a job call's text is about,
// and the status that it had when that text was made.
func ReadJobHeading(line string) (id, status string) {
	if _, err := fmt.Sscanf(line, "job %s status=%s", &id, &status); err != nil {
		return "", ""
	}
	return id, status
}
