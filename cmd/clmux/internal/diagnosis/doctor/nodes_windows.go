package doctor

// checkDeviceNodes has nothing to do: Windows lets every user reach a display adapter.
func (*examination) checkDeviceNodes() {}
