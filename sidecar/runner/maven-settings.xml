<!-- Stands in for Maven's own settings in the sandbox, since those may hold passwords. -->
<settings/>
