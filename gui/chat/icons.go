package chat

import "fyne.io/fyne/v2"

func drawing(name, outline string) fyne.Resource {
	return fyne.NewStaticResource(name+".svg",
		[]byte(`<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24" viewBox="0 0 24 24"><path d="`+outline+`"/></svg>`))
}

func bubbleIcon() fyne.Resource {
	return drawing("bubble", "M6 3h12a4 4 0 0 1 4 4v6a4 4 0 0 1-4 4h-7l-5 4.5V17a4 4 0 0 1-4-4V7a4 4 0 0 1 4-4z")
}

func microphoneIcon() fyne.Resource {
	return drawing("microphone", "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0z M5 11h2a5 5 0 0 0 10 0h2a7 7 0 0 1-6 6.9V20h3v2H8v-2h3v-2.1A7 7 0 0 1 5 11z")
}
