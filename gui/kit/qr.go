package kit

import (
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"github.com/skip2/go-qrcode"
)

// QR shows a link as a QR code, black on white in either theme.
func (k *Kit) QR(link string, side float32) fyne.CanvasObject {
	code, err := qrcode.New(link, qrcode.Low)
	if err != nil {
		return Fixed(side, 0, Muted(k.T("This link is too long for a QR code.")))
	}
	modules := code.Bitmap()
	raster := canvas.NewRaster(func(width, height int) image.Image {
		// Every module gets the same whole number of pixels, which scanners need at this size.
		pixels := max(1, min(width, height)/len(modules))
		left, top := (width-pixels*len(modules))/2, (height-pixels*len(modules))/2
		picture := image.NewGray(image.Rect(0, 0, width, height))
		for i := range picture.Pix {
			x, y := i%width-left, i/width-top
			if min(x, y) < 0 || max(x, y) >= pixels*len(modules) || !modules[y/pixels][x/pixels] {
				picture.Pix[i] = 0xff
			}
		}
		return picture
	})
	raster.ScaleMode = canvas.ImageScalePixels
	return Fixed(side, side, raster)
}
