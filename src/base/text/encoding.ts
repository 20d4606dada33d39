import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** The encoding that a file's byte order mark names. Null if the file has none, and so is UTF-8. */
export type Encoding = ReturnType<typeof getBOMEncoding>;

/**
 * As in kubectl, a BOM selects UTF-8 or UTF-16, the default is UTF-8, and an invalid byte becomes U+FFFD:
 * https://github.com/kubernetes/cli-runtime/blob/v0.34.0/pkg/resource/visitor.go
 */
export function decodeText(bytes: Buffer): { text: string; encoding: Encoding } {
  const text = legacyHookDecode(bytes);
  if (text.includes('\0')) {
    throw new Error('the file has NUL bytes, so it is binary or UTF-16 without a byte order mark; save it as UTF-8');
  }
  return { text, encoding: getBOMEncoding(bytes) };
}

/** The same for text that comes in chunks, of which the first holds the whole BOM. */
export async function* asUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let decoder: InstanceType<typeof TextDecoder> | null | undefined;
  for await (const chunk of chunks) {
    const encoding = decoder === undefined && getBOMEncoding(chunk);
    decoder ??= encoding ? new TextDecoder(encoding) : null;
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
}

export function encodeText(text: string, encoding: Encoding): Buffer {
  const bytes = Buffer.from((encoding ? '\ufeff' : '') + text, encoding?.startsWith('utf-16') ? 'utf16le' : 'utf8');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
