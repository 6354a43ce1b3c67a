subdir('precise')
subdir('kernel')
subdir('std')
