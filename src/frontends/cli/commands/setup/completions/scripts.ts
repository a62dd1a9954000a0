// Each script asks the command what can come next, so that it is never out of date. With no answer it offers files.

const bash = `_verbatim() {
  local value rest
  COMPREPLY=()
  while IFS=$'\\t' read -r value rest; do
    COMPREPLY+=("$value")
  done < <(verbatim completions --next -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _verbatim verbatim
`;

const zsh = `#compdef verbatim
_verbatim() {
  local -a lines
  lines=(\${(f)"$(verbatim completions --next -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#lines )); then
    lines=("\${(@)lines/$'\\t'/:}")
    _describe -V verbatim lines
  else
    _files
  fi
}
compdef _verbatim verbatim
`;

const fish = `function __verbatim_next
    set -l typed (commandline -ct)
    set -l lines (verbatim completions --next -- (commandline -opc)[2..] "$typed" 2>/dev/null)
    if set -q lines[1]
        printf '%s\\n' $lines
    else
        __fish_complete_path "$typed"
    end
end
complete -c verbatim -f -k -a '(__verbatim_next)'
`;

export const SCRIPTS = { bash, zsh, fish };
