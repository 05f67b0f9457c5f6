theme: light
daily_budget: 20
keys: {message: M}
defaults: {retry: 3}
hosts: {}
