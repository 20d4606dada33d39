// Which keys do what, for the footer and the help.
import type { Action, Shortcut } from '../repair/action.ts';
import { deleteAction } from '../repair/actions/delete.ts';
import { fixAction } from '../repair/actions/fix.ts';
import { resubmitAction } from '../repair/actions/resubmit.ts';
import { resumeAction, suspendAction } from '../repair/actions/suspend.ts';
import { ACTIONS } from '../repair/registry.ts';
import type { Content, Hint } from './dialogs.ts';
import type { Tab } from './feed/messages.ts';
import { currentItem, type Item } from './items.ts';
import { AT_END } from './job-detail.ts';
import type { State, View } from './store.ts';

export type ScreenAction = Action & { shortcut: Shortcut };

export const UNDO_KEY = 'u';
export const TAB_KEYS = new Map<string, Tab>([
  ['t', 'Timeline'],
  ['l', 'Logs'],
]);
const SCREEN_ACTIONS = ACTIONS.filter((action): action is ScreenAction => !!action.shortcut);

export const isActionKey = (key: string): boolean =>
  key === UNDO_KEY || SCREEN_ACTIONS.some(({ shortcut }) => shortcut.key === key);
export const actionsIn = (view: View): ScreenAction[] =>
  SCREEN_ACTIONS.filter(({ shortcut }) => view === (shortcut.forQuarantine ? 'Quarantine' : 'Jobs'));

const LOG_HINTS: Hint[] = [
  ['n N', 'next pod'],
  ['a', 'all pods'],
  ['b', 'run before'],
];

/** Whether the verb is a likely next step for the row. Every verb works, whether the footer names it or not. */
function suits(action: Action, item: Item | undefined): boolean {
  const { job, findings = [], quarantine } = item ?? {};
  if (!job) return !!quarantine || (action === deleteAction && findings.some(({ orphans }) => orphans));
  const isQueued = findings.some(({ waitsIn }) => waitsIn);
  if (action === fixAction) return findings.some(({ fix, object }) => fix && object === item?.ref);
  if (action === resubmitAction) return job.state === 'Failed' || findings.some(({ outlook }) => outlook === 'retry');
  if (action === resumeAction) return job.state === 'Suspended' && !isQueued;
  return action === suspendAction && (job.state === 'Running' || job.state === 'Scheduled' || isQueued);
}

/** The most important first, as the footer drops what does not fit. */
export function hintsFor(state: State): readonly Hint[] {
  const { dialog, typingFilter, detail, view, readOnly, problemsOnly } = state;
  if (dialog) return dialog.hints;
  if (typingFilter)
    return [
      ['enter', 'keep the filter'],
      ['esc', 'clear it'],
    ];
  const when = (condition: unknown, ...hints: Hint[]): Hint[] => (condition ? hints : []);
  const item = currentItem(state);
  const hintOf = ({ name, shortcut }: ScreenAction): Hint => [shortcut.key, name];
  const offered = readOnly || !item ? [] : actionsIn(view);
  const [likely, unlikely] = [true, false].map((is) => offered.filter((action) => suits(action, item) === is));
  const undo = when(!readOnly, [UNDO_KEY, view === 'History' ? 'undo this' : 'undo']);
  const urgent = [...(likely ?? []).map(hintOf), ...when(item?.findings, ['c', 'copy']), ...(item?.entry ? undo : [])];
  const others = [
    ...(unlikely ?? []).filter(({ shortcut }) => !shortcut.isRare).map(hintOf),
    ...(item?.entry ? [] : undo),
  ];
  if (detail) {
    const forLogs = when(
      detail.page?.log,
      ...when(detail.page?.log?.isGrowing && detail.scroll !== AT_END, ['G', 'follow']),
      ...LOG_HINTS,
    );
    return [['?', 'help'], ['esc', 'back'], ...forLogs, ...urgent, ['tab', 'next tab'], ...others];
  }
  return [
    ['?', 'help'],
    ['q', 'quit'],
    ...when(state.within, ['esc', 'back']),
    ...when(item?.findings, ['enter', 'details']),
    ...when(item?.group?.jobs.length, ['enter', 'its jobs']),
    ...when(item?.job, ['l', 'logs']),
    ...urgent,
    ...when(view === 'Jobs' && !state.within, ['a', problemsOnly ? 'all jobs' : 'problems']),
    ['/', 'filter'],
    ['< >', 'sort'],
    ...others,
  ];
}

export const HELP: [title: string, Hint[]][] = [
  [
    'Look',
    [
      ['↑ ↓ j k', 'Move; also PgUp, PgDn, g and G'],
      ['tab ← → 1-6', "Switch between views, or between a job's tabs"],
      ['enter, esc', "Open a job, or list a queue's or node's jobs; go back"],
      ['t, l', "A job's timeline; its logs, from the culprit"],
      ['n N, a, b', 'In the logs: another pod, all pods, the run before a restart'],
      ['/, a', 'Filter by any words in a row; all jobs, or problems only'],
      ['< >, i', 'Sort by the next column; invert the order'],
      ['c', 'Copy the suggested command, if the terminal allows it'],
      ['!', 'Show what could not be checked'],
      ['q, ctrl-c', 'Quit'],
    ],
  ],
  [
    'Change: each shows its plan first, and waits for you to confirm',
    [
      ...SCREEN_ACTIONS.flatMap(({ shortcut: { key, help } }): Hint[] => (help ? [[key, help]] : [])),
      [UNDO_KEY, 'Undo the latest change; in the History view, that row'],
      ['space', 'Select several jobs for one change'],
    ],
  ],
];

export const helpContent: Content = (style) => {
  const width = Math.max(...HELP.flatMap(([, hints]) => hints.map(([keys]) => keys.length)));
  return HELP.flatMap(([title, hints]) => [
    `  ${style.cyan(title)}`,
    ...hints.map(([keys, meaning]) => `    ${style.bold(keys.padEnd(width))}  ${meaning}`),
  ]);
};
