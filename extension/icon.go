package extension

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
)

// Chrome takes no SVG for an icon, so this file draws web/shared/icon.svg again, in its units: a
// white prompt on a rounded tile.
const (
	tileSize    = 32.0
	tileRadius  = 8.0
	strokeWidth = 2.8
)

var (
	tileColor = color.NRGBA{R: 0x0f, G: 0x76, B: 0x6e}
	strokes   = [][4]float64{{9, 10.5, 15, 16}, {15, 16, 9, 21.5}, {17.5, 22, 24, 22}}
	iconSizes = []int{16, 32, 48, 128}
)

// iconNames returns each icon's file by its size in pixels.
func iconNames() map[int]string {
	names := map[int]string{}
	for _, size := range iconSizes {
		names[size] = fmt.Sprintf("icon-%d.png", size)
	}
	return names
}

func icons() ([]file, error) {
	names := iconNames()
	var files []file
	for _, size := range iconSizes {
		var content bytes.Buffer
		if err := png.Encode(&content, drawIcon(size)); err != nil {
			return nil, err
		}
		files = append(files, file{names[size], content.Bytes()})
	}
	return files, nil
}

func drawIcon(size int) image.Image {
	icon := image.NewNRGBA(image.Rect(0, 0, size, size))
	pixel := tileSize / float64(size)
	// An edge fades over one pixel.
	cover := func(distance float64) float64 { return min(max(0.5-distance/pixel, 0), 1) }
	for row := range size {
		for column := range size {
			x, y := (float64(column)+0.5)*pixel, (float64(row)+0.5)*pixel
			ink := cover(toPrompt(x, y))
			whiten := func(c uint8) uint8 { return c + uint8(float64(255-c)*ink) }
			icon.SetNRGBA(column, row, color.NRGBA{
				R: whiten(tileColor.R), G: whiten(tileColor.G), B: whiten(tileColor.B),
				A: uint8(255 * cover(toTile(x, y))),
			})
		}
	}
	return icon
}

// toTile returns the distance from a point to the tile's edge, which is negative inside it.
func toTile(x, y float64) float64 {
	beyond := func(v float64) float64 { return max(tileRadius-v, v-(tileSize-tileRadius), 0) }
	return math.Hypot(beyond(x), beyond(y)) - tileRadius
}

// toPrompt is [toTile] for the nearest stroke.
func toPrompt(x, y float64) float64 {
	nearest := math.Inf(1)
	for _, s := range strokes {
		px, py, dx, dy := x-s[0], y-s[1], s[2]-s[0], s[3]-s[1]
		along := min(max((px*dx+py*dy)/(dx*dx+dy*dy), 0), 1)
		nearest = min(nearest, math.Hypot(px-along*dx, py-along*dy))
	}
	return nearest - strokeWidth/2
}
