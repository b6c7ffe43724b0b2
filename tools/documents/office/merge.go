package office

// The marks that stand for the cells that another extends over, in sheets and tables alike.
const (
	MergedLeft  = "←"
	MergedUp    = "↑"
	MergeLegend = MergedLeft + " and " + MergedUp + " mark a cell that is merged with the one to its left or above."
)
