package bus

import "github.com/clawgate/clawgate/store"

// end closes a task with its children. A turn gets its place in the history.
func (d *desk) end(l *line, task *store.Task, state store.TaskState) error {
	task.State, task.Position, task.EndedAt, task.HeldUntil = state, store.ChildPosition, d.tx.Now, 0
	if err := d.abortChildren(l, task); err != nil {
		return err
	}
	d.leave(task)
	if task.ParentID == 0 {
		l.Turns++
		task.Position = l.Turns
	}
	if task.ParentID == 0 && l.JobID != 0 {
		if err := d.endFiring(l, task); err != nil {
			return err
		}
	}
	switch err := d.tx.SaveTask(task); {
	case err != nil:
		return err
	case task.ParentID != 0:
		return d.handUp(l, task)
	case task.Report != nil:
		return d.showReport(l, task)
	}
	return nil
}

// abort ends a task from outside its run. It cancels the task's pause, gives
// every open call a result, and sends the notice unless that is empty.
func (d *desk) abort(l *line, task *store.Task, state store.TaskState, notice string) error {
	asked := task.State == store.TaskWaitingInput
	if waiting(task) {
		if err := d.cancelPause(task); err != nil {
			return err
		}
	}
	if err := d.closeCalls(task); err != nil {
		return err
	}
	if notice != "" {
		kind := store.OutboundFailure
		if state == store.TaskCancelled && task.ParentID == 0 {
			kind = store.OutboundNotice
		}
		if err := d.tell(l, task, Outbound{Kind: kind, Text: notice}); err != nil {
			return err
		}
	}
	if err := d.end(l, task, state); err != nil {
		return err
	}
	if asked {
		return d.showNextQuestion(l, task.Requester)
	}
	return nil
}

func (d *desk) closeCalls(task *store.Task) error {
	if task.Lease == 0 {
		return nil
	}
	steps, err := d.tx.Steps(task.ID)
	if err != nil {
		return err
	}
	var results []store.Step
	for i, call := range store.OpenCalls(steps) {
		outcome := "The turn ended before this call had a result."
		if i == 0 && task.Acting {
			outcome = "The turn ended while this call was running. It may have taken effect in part or in full."
		}
		results = append(results, call.Result(outcome, true))
	}
	return d.tx.AddSteps(task.ID, len(steps), results)
}
