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
  ['explain', { summary: "Describe doctor's rules", load: () => import('../../commands/explain.ts') }],
]);
