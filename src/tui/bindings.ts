// Which keys do what, for the footer and the help.
import { table } from '../output/layout.ts';
import type { Content, Hint } from './dialogs.ts';
import type { State, View } from './store.ts';

const ACTION_HINTS: Record<View, Hint[]> = {
  Jobs: [
    ['f', 'fix'],
    ['e', 'edit'],
    ['x', 'quarantine'],
    ['d', 'delete'],
    ['u', 'undo'],
  ],
  Quarantine: [
    ['r', 'restore'],
    ['d', 'discard'],
    ['u', 'undo'],
  ],
  History: [['u', 'undo this']],
};

/** The most important first, as a narrow footer drops the last ones. */
export function hintsFor({ dialog, typingFilter, detail, view, readOnly, problemsOnly }: State): readonly Hint[] {
  if (dialog) return dialog.hints;
  if (typingFilter)
    return [
      ['enter', 'keep the filter'],
      ['esc', 'clear it'],
    ];
  const actions = readOnly ? [] : ACTION_HINTS[view];
  if (detail) return [['?', 'help'], ['esc', 'back'], ['tab', 'next tab'], ...actions, ['↑↓', 'scroll']];
  const forJobs: Hint[] = [
    ['a', problemsOnly ? 'all jobs' : 'problems only'],
    ['space', 'select'],
  ];
  return [
    ['?', 'help'],
    ['q', 'quit'],
    ...(view === 'Jobs' ? [['enter', 'details'] as const] : []),
    ...actions,
    ['/', 'filter'],
    ...(view === 'Jobs' ? forJobs : []),
    ['tab', 'next view'],
    ...(view === 'Jobs' && !readOnly ? [['o', 'adopt'] as const] : []),
  ];
}

const HELP: Hint[] = [
  ['↑ ↓ j k', 'Move; also PgUp, PgDn, g and G'],
  ['enter, esc', "Open a job's details; go back"],
  ['tab ← → 1-5', 'Switch between views, or between detail tabs'],
  ['/', 'Filter by any words in a row'],
  ['a', 'Show all jobs, or problems only'],
  ['space', 'Select several jobs for one action'],
  ['!', 'Show what could not be checked'],
  ['f', 'Fix: mend undecodable values and misplaced keys'],
  ['e', 'Edit in $KUBE_EDITOR or $EDITOR'],
  ['x', 'Quarantine: free the operator, and keep the pods'],
  ['r', 'Restore, in the Quarantine view'],
  ['d', 'Delete; in the Quarantine view, discard with its pods'],
  ['o', 'Give a leftover an owner'],
  ['u', 'Undo the latest change; in the History view, that row'],
  ['q, ctrl-c', 'Quit'],
];

export const helpContent: Content = (style) => [
  ...table(HELP, (cell, _row, column) => (column === 0 ? style.bold(cell) : cell)).map((line) => `  ${line}`),
  '',
  '  Every action shows its plan first, and changes nothing unless you confirm.',
];
