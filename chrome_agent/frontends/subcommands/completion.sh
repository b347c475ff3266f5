_chrome_agent() {
  local current=${COMP_WORDS[COMP_CWORD]} verb= given=0 awaiting= offers= at=1 word
  while [ "$at" -lt "$COMP_CWORD" ]; do
    word=${COMP_WORDS[at]}
    at=$((at + 1))
    if [ -n "$awaiting" ]; then
      [ "$word" = "=" ] || awaiting=
    elif [ "${word#-}" != "$word" ]; then
      offers=$(_chrome_agent_knows "$verb" "$word" || _chrome_agent_knows "" "$word") && awaiting=1
    elif [ -z "$verb" ]; then
      verb=$word
    else
      given=1
    fi
  done
  if [ -n "$awaiting" ]; then
    :
  elif [ "${current#-}" != "$current" ]; then
    offers="${verb:+$(_chrome_agent_knows "$verb" flags)} $(_chrome_agent_knows "" flags) --help"
  elif [ "$given" = 0 ]; then
    offers=$(_chrome_agent_knows "$verb" words)
  else
    offers=
  fi
  COMPREPLY=($(compgen -W "$offers" -- "$current"))
}
complete -o default -F _chrome_agent chrome-agent
