/** Where a secret stands in a text. */
export interface Secret {
  start: number;
  end: number;
  kind: 'token' | 'private key' | 'URL password' | 'named value' | 'repeated value' | 'redacted text';
  /** The text without its escapes, if it has any. */
  value?: string;
  /**
   * The variable or header whose value the secret is, if that place alone masks it. The value may then be a mere
   * setting.
   */
  setting?: string;
  /** The secret may be only prose or code, so the same text elsewhere is left alone. */
  isGuess?: boolean;
  /** The quote that the mask of a number in JSON needs, with the escapes of the strings around it. */
  quote?: string;
}

/** The part of a match that is the last of its groups that matched. */
export function endOfMatch(match: RegExpExecArray, kind: Secret['kind']): Secret {
  const end = match.index + match[0].length;
  return { start: end - (match.findLast((group) => group !== undefined) ?? '').length, end, kind };
}

export function moved(secret: Secret, place: (offset: number) => number): Secret {
  return { ...secret, start: place(secret.start), end: place(secret.end) };
}
