import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment } from './kubeconfig.ts';

export interface CachedReply {
  etag: string;
  text: string;
}

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Beside kubectl's own cache. Undefined for `--cache-dir=""`, and for a user without a home. */
export function cacheDirectory(flag: string | undefined, env: Environment): string | undefined {
  const home = env.HOME || homedir();
  const root = flag ?? (env.KUBECACHEDIR || (existsSync(home) && join(home, '.kube', 'cache')));
  return root ? join(root, 'mljob') : undefined;
}

/**
 * Replies on disk, each with its ETag. One is used only after the server has said that it is still current, so none
 * is ever stale. A cache that cannot be read or written is an empty one.
 */
export class ReplyCache {
  constructor(private readonly directory: string) {}

  read(url: string): CachedReply | undefined {
    try {
      const content = readFileSync(this.#pathOf(url), 'utf8');
      const [, checksum, etag = ''] = /^(\w+) ([ -~]+)\n/.exec(content) ?? [];
      const text = content.slice(content.indexOf('\n') + 1);
      return checksum === sha256(etag + text) ? { etag, text } : undefined;
    } catch {
      return undefined;
    }
  }

  write(url: string, { etag, text }: CachedReply): void {
    const path = this.#pathOf(url);
    // Renamed into place, so that a run beside this one never reads half a file.
    const draft = `${path}.${randomUUID()}`;
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      try {
        writeFileSync(draft, `${sha256(etag + text)} ${etag}\n${text}`, { mode: 0o600 });
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
    } catch {
      // The next run asks the server again.
    }
  }

  #pathOf(url: string): string {
    return join(this.directory, sha256(url));
  }
}
