module github.com/whylag/whylag

go 1.26.8
