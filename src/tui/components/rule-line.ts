import { widthOf } from '../../output/layout.ts';
import type { State } from '../store.ts';
import { fit } from '../text.ts';

/** `── title ───── note ──` across the screen. */
export function ruleLine(title: string, note: string, { columns, style }: State): string {
  const right = note ? ` ${note} ──` : '';
  const left = fit(title, Math.max(1, columns - 5 - widthOf(right)), 'middle').trimEnd();
  return `${style.dim('──')} ${style.bold(left)} ${style.dim('─'.repeat(Math.max(0, columns - 4 - widthOf(left) - widthOf(right))) + right)}`;
}

export function scrollNote(scroll: number, room: number, total: number): string {
  if (total <= room) return '';
  const start = Math.min(scroll, total - room);
  return `${start + 1}-${start + room} of ${total} lines ↑↓`;
}
