(class_definition name: (identifier) @class) @definition
(function_definition name: (identifier) @function) @definition
(class_definition body: (block . (expression_statement . (string) @doc)))
(function_definition body: (block . (expression_statement . (string) @doc)))
(type_alias_statement left: (type [(identifier) @type (generic_type (identifier) @type)])) @definition

(decorated_definition
  (decorator [(identifier) @_decorator (attribute attribute: (identifier) @_decorator)])
  (function_definition name: (identifier) @property)
  (#any-of? @_decorator "property" "cached_property" "setter" "deleter"))

(module (expression_statement (assignment
  left: [(identifier) @variable (pattern_list (identifier) @variable) (tuple_pattern (identifier) @variable)]) @definition))
(module (expression_statement (assignment right: (assignment left: (identifier) @variable))))
(class_definition body: (block (expression_statement (assignment left: (identifier) @variable) @definition)))
(module (_ (block (expression_statement (assignment left: (identifier) @variable) @definition))))
(module (_ [
  (else_clause (block (expression_statement (assignment left: (identifier) @variable) @definition)))
  (except_clause (block (expression_statement (assignment left: (identifier) @variable) @definition)))]))

; What is left of a definition that is still being typed.
(ERROR "def" . (identifier) @function @definition)
(ERROR "class" . (identifier) @class @definition)

(string_content) @text
(comment) @comment
(decorator) @decorator
