import type { Command } from './command.ts';

interface Entry {
  summary: string;
  /** Only the command that runs is loaded. */
  load: () => Promise<{ default: Command }>;
}

export const COMMANDS: ReadonlyMap<string, Entry> = new Map([
  ['list', { summary: 'List jobs with their state and health', load: () => import('../../commands/list.ts') }],
  [
    'doctor',
    { summary: 'Find what is broken, who wrote it and how to mend it', load: () => import('../../commands/doctor.ts') },
  ],
  [
    'diff-pods',
    { summary: 'Show the settings that never reached the pods', load: () => import('../../commands/diff-pods.ts') },
  ],
  [
    'repair',
    { summary: 'Go from finding to fix on an interactive screen', load: () => import('../../commands/repair.ts') },
  ],
  [
    'fix',
    {
      summary: 'Mend undecodable values and misplaced keys, in a cluster or in a file',
      load: () => import('../../commands/fix.ts'),
    },
  ],
  [
    'quarantine',
    {
      summary: "Take a job out of its operator's way, and keep its pods",
      load: () => import('../../commands/quarantine.ts'),
    },
  ],
  [
    'restore',
    { summary: 'Bring a quarantined job back, with its pods', load: () => import('../../commands/restore.ts') },
  ],
  [
    'delete',
    { summary: 'Delete a job, after showing what goes with it', load: () => import('../../commands/delete.ts') },
  ],
  ['adopt', { summary: 'Give a leftover an owner', load: () => import('../../commands/adopt.ts') }],
  [
    'guard',
    {
      summary: 'Have the cluster refuse jobs that their operator could not decode',
      load: () => import('../../commands/guard.ts'),
    },
  ],
  ['history', { summary: 'List the changes made from this machine', load: () => import('../../commands/history.ts') }],
  ['undo', { summary: 'Reverse a change', load: () => import('../../commands/undo.ts') }],
  ['explain', { summary: "Describe doctor's rules", load: () => import('../../commands/explain.ts') }],
]);
