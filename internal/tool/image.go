package tool

import (
	"fmt"
	"os"
	"path/filepath"
)

// Image is a picture that a call shows. A copy is kept with the call, so that
// it stays what the model saw.
type Image struct {
	Path      string `json:"path"`
	MediaType string `json:"media_type"`
	Bytes     int64  `json:"bytes"`
}

// ImageFile returns where a call's folder holds its nth image, from 0.
func ImageFile(dir string, n int) string { return filepath.Join(dir, fmt.Sprintf("image.%d", n)) }

// attach adds an image to the result.
func (r *Result) attach(env *Env, path, mediaType string, data []byte) error {
	if err := os.MkdirAll(env.Dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(ImageFile(env.Dir, len(r.Images)), data, 0o600); err != nil {
		return err
	}
	r.Images = append(r.Images, Image{path, mediaType, int64(len(data))})
	return nil
}
