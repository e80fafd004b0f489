"""The pages that `zteam view` writes, in a real Chromium. Being a package lets these tests share one browser."""
