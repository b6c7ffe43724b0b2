// Package bus turns inbound events into tasks, and tasks' results into
// outbound messages, with every state in the store.
//
// # Guarantees
//
//   - Intake is one transaction. When [Bus.Accept] returns, the event is on disk,
//     and an event whose key was seen in the last week changes nothing.
//   - Commands and answers are settled during intake, so they never queue behind
//     the task that they unblock.
//   - One task runs per conversation at a time, oldest first. A task that waits
//     for a person gives up its place and holds no goroutine and no memory.
//   - A [Run] commits each step together with all that the step causes, and only
//     while it holds the task's lease. After a crash the task is claimed again.
//   - Every task ends with a message to its chat, stored in the same transaction.
//   - A chat's outbounds are handed out in order, and at least once: a crash
//     between a send and its record repeats that one part.
//   - A job fires once for each of its times, in one transaction with the task or
//     reminder that it makes. After downtime it fires once for all that it missed.
//
// Nothing polls. A commit wakes whoever has work to do, and the one timer
// sleeps until the next row is due.
package bus
