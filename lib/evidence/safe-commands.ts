// The allowlists behind `isSafeCorrection`. Each pattern matches an argv that is joined by single spaces.

/** Commands that only select the directory or toolchain of the next command. */
export const SETUP_COMMAND =
  /^(?:(?:cd|pushd) \S+|(?:source|\.) \S*(?:activate(?:\.\w+)?|nvm\.sh|\/env|shrc)|(?:nvm|fnm) use(?: \S+)?|conda activate \S+|git fetch(?: [\w./-]+)*)$/;

/** Assignments that select a search path, cache, locale, output format or development environment. */
export const SAFE_ASSIGNMENT =
  /^(?:(?:\w*(?:PATH|CACHE|CACHE_DIR|_HOME|TARGET_DIR|TOOLCHAIN|PAGER|COLOR)|TMPDIR|LANG|LC_\w+|TZ|TERM|CI|GOOS|GOARCH|GOWORK|CGO_ENABLED|VIRTUAL_ENV)=[^`(]*|\w*ENV=(?:test|ci|dev|development|local))$/;

/** Prefixes that run the rest of the line in a project's environment. */
export const PROJECT_RUNNER =
  /^(?:(?:uv|poetry|pipenv|pdm|hatch|rye|pixi|conda|devbox) run(?: --(?:with|extra|group|project) \S+)*|(?:bundle|npm|pnpm|yarn|asdf|rbenv|pyenv) exec(?: --)?|mise (?:exec|x)(?: \S+@\S+)*(?: --)?|npx|bunx|uvx|uv(?= pip )) /;

/** Prefixes that run the rest of the line with the same privileges and effect. */
export const NEUTRAL_WRAPPER =
  /^(?:env|command|time|g?timeout [\d.]+[smh]?|(?:\S*\/)?python[\d.]* -m|(?:ba|z)?sh(?= [^-])) /;

/** Programs that accept each other's subcommands, keyed by their canonical name. */
export const EQUIVALENT_PROGRAMS = new Map([
  ['npm', /^(?:npm|pnpm|yarn|bun)(?: run)?(?= |$)/],
  ['docker compose', /^(?:docker|podman)[ -]compose(?= |$)/],
  ['docker', /^podman(?= |$)/],
]);

const READ_VERB = '(?:list|ls|show|view|status|info|describe|logs?|diff|search|inspect|ps)';
const READ_ONLY_COMMANDS = [
  '(?:ls|tree|eza|cat|bat|head|tail|nl|wc|stat|file|du|df|[ef]?grep|rg|ag|jq|cut|tr|diff|od|xxd|ps|pgrep|lsof|cd|pwd|echo|printf|readlink|realpath|base64|sha\\w*sum|shasum|md5|md5sum)',
  'date(?!.* (?:-s|--set))',
  'sed -n(?!.* (?:-i|--in-place))',
  '(?:find|fd)(?!.* (?:-delete|--?exec\\S*|-ok\\S*|-fprint\\S*|-[xX])(?: |$))',
  'git (?:log|diff|show|status|blame|grep|shortlog|describe|rev-parse|rev-list|merge-base|ls-\\w+|(?:stash|worktree) (?:list|show))',
  'gh api(?!.* (?:-[XfF]|--method|--field|--raw-field|--input))',
  '(?:gh pr checks|(?:kubectl|helm) get|(?:terraform|tofu) plan|(?:kubectl|docker|helm|go) version)',
  `(?:gh|glab|docker|npm|go|cargo|uv|pip|kubectl|helm|brew|mise)(?: (?!run |exec )[a-z-]+)? ${READ_VERB}`,
  'kubectl (?:-n|--namespace|--context) \\S+ (?:get|describe|logs|version)',
  `gh run ${READ_VERB}`,
];
/** Commands without side effects, regardless of their other arguments. */
export const READ_ONLY_COMMAND = new RegExp(`^(?:${READ_ONLY_COMMANDS.join('|')})(?: |$)`);

const CHECK_TASK =
  '(?:tests?|nextest|spec|lint|check|type-?check|types|tsc|build|compile|vet|clippy|fmt|format|verify|validate)(?:all|[:_-](?!\\S*(?:deploy|publish|release|prod|push|update))[\\w:-]+)?';
/** Tests, builds and lints. Stricter than `isCheck`, which may also match an operand. */
export const CHECK_RUN = new RegExp(
  `^(?:pytest|unittest|jest|vitest|mocha|rspec|tsc|mypy|pyright|ruff|eslint|prettier|biome|rubocop|golangci-lint|(?:npm|make|just|task|mise(?: run)?|cargo|go|gradle|mvn|mix|rake|dotnet|swift|deno)(?: -\\S+)* ${CHECK_TASK})(?: |$)`,
  'i',
);

/** The words of long flags that select input, output format or a merge method. */
export const NEUTRAL_FLAG_WORDS = new Set(
  `bin color config cwd dir directory dry extra features file filter format group input jobs json level log manifest
   merge module name oneline package pager path plain port porcelain prefix progress project quiet rebase root run short
   silent squash timeout tty upstream var verbose workspace`.split(/\s+/),
);

/** Short flags that can be added or removed, as `program flag`. */
export const NEUTRAL_SHORT_FLAG = /^(?:docker(?: compose)? -(?:it|ti|[itT])|npm -[wC]|mkdir -p|make -[Cj]\d*|sed -E)$/;
