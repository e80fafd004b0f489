"""The jobs that figures come from. Whoever tunes zteam reads neither these modules nor their runs."""
