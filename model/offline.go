package model

import (
	"github.com/whylag/whylag/model/internal/diagnose"
	"github.com/whylag/whylag/model/internal/plan"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// NewPlan works out a Plan from figures that were not measured.
func NewPlan(w report.Workload, target sample.Target) *report.Plan { return plan.New(w, target) }

// DefaultAlertRules has every alert, with each choice that applies to it.
func DefaultAlertRules() sample.AlertRules { return diagnose.DefaultAlertRules() }
