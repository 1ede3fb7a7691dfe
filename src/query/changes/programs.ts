// What programs, and subcommands of git, may do to a file. No list is complete, so none of them can accuse.

export const ONLY_LOOK = 'cat cd diff echo grep head ls nl pwd rg stat tail wc';
export const GIT_ONLY_LOOKS = 'add blame diff grep log ls-files show status';
export const GIT_TAKES_PATHS = 'mv restore rm';
export const KEEP_CONTENT = ['touch', 'chmod', 'chown', 'chgrp', 'ln'];
export const RESTORE = ['checkout', 'restore'];
export const SIGN_OF_DELETING = /\b(rm|rimraf|unlink|mv|delete|git clean)\b/;
export const SIGN_OF_TAKING_AWAY = /\b(rm|mv|checkout|restore|stash)\b/;
export const DETACHING_PROGRAM = /^(\w+=\S*\s+)*(\S*\/)?(nohup|setsid|disown|tmux|screen)(\s|$)/;
export const SIGN_OF_DETACHING = /(?<![&|<>])&(?![&>])|\b(nohup|setsid|disown|tmux|screen)\b/;
