(module name: (_) @module) @definition
(class name: (_) @class) @definition
[(method name: (_) @function) (singleton_method name: (_) @method) (alias name: (_) @method)] @definition
(module body: (_ (method name: (_) @method)))
(assignment left: [(constant) (scope_resolution)] @constant) @definition
(call
  !receiver
  method: (identifier) @_attr
  arguments: (argument_list (simple_symbol) @property)
  (#any-of? @_attr "attr" "attr_reader" "attr_writer" "attr_accessor")) @definition
(call
  !receiver
  method: (identifier) @_define
  arguments: (argument_list . (simple_symbol) @method)
  (#any-of? @_define "define_method" "alias_method")) @definition

(ERROR "def" . (identifier) @function @definition)
(ERROR "class" . (constant) @class @definition)
(ERROR "module" . (constant) @module @definition)

; A name may end in ! or ?, which these operators are no part of.
[(string_content) (heredoc_content) (uninterpreted) "!" "!=" "!~" "?"] @text
(comment) @comment
